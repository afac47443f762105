// Updates two filters on the GPU. The second has a covariance that is not positive definite.
#include <cstdio>

#include "kalman_update.cuh"

constexpr int count = 2;
__managed__ float means[count][states], covariances[count][states][states], measurements[count][sensors];
__managed__ float model[sensors][states], noise[sensors][sensors];
__managed__ int statuses[count];

int main() {
  int gpus = 0;
  if (cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) return std::puts("There is no GPU."), 1;

  for (int k = 0; k < states; ++k) covariances[0][k][k] = 3, covariances[1][k][k] = -3;
  for (int k = 0; k < sensors; ++k) model[k][k] = noise[k][k] = 1, measurements[0][k] = 4 * (k + 1);

  kalman_update<<<1, 32>>>(means[0], covariances[0][0], measurements[0], model[0], noise[0], statuses, count);
  if (const cudaError_t error = cudaDeviceSynchronize(); error != cudaSuccess)
    return std::puts(cudaGetErrorString(error)), 1;

  for (int i = 0; i < count; ++i)
    std::printf("status %d: position (%g, %g, %g)\n", statuses[i], means[i][0], means[i][1], means[i][2]);
}
