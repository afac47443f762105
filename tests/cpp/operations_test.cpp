// Each operation of the C++ interface, with each of its options.
#include "places.hpp"

namespace manymat::test {
namespace {

constexpr int n = 4, k = 2;

class Operations : public Place {
 protected:
  const Matrices factor = random_factor(n), positive = factor * adjoint(factor);
  const Matrices general = random_matrices(n, n, 1), sides = random_matrices(n, k, 2);
};

IN_EACH_PLACE(Operations);

TEST_P(Operations, Cholesky) {
  run([&] {
    const View lower = blank(n, n), upper = blank(n, n);
    cholesky(context, put(lower_only(positive)), lower);
    cholesky(context, put(adjoint(lower_only(positive))), upper, {.upper = true});
    EXPECT_CLOSE(get(lower), factor);
    EXPECT_CLOSE(get(upper), adjoint(factor));
  });
}

TEST_P(Operations, CholeskySolveAndInverse) {
  run([&] {
    for (const bool upper : {false, true}) {
      const View given = put(upper ? adjoint(lower_only(factor)) : lower_only(factor));
      const View x = blank(n, k), inverse = blank(n, n);
      cholesky_solve(context, given, put(sides), x, {.upper = upper});
      cholesky_inverse(context, given, inverse, {.upper = upper});
      EXPECT_CLOSE(positive * get(x), sides);
      EXPECT_CLOSE(positive * get(inverse), identity(n));
    }
  });
}

TEST_P(Operations, CholeskyUpdate) {
  run([&] {
    const Matrices change = sides * adjoint(sides);
    const View updated = blank(n, n), upper = blank(n, n);
    cholesky_update(context, put(lower_only(factor)), put(sides), updated);
    EXPECT_CLOSE(get(updated) * adjoint(get(updated)),
                 tabulate(n, n, [&](int b, int i, int j) { return positive(b, i, j) + change(b, i, j); }));
    cholesky_update(context, put(adjoint(get(updated))), put(sides), upper,
                    {.upper = true, .downdate = true});
    EXPECT_CLOSE(get(upper), adjoint(factor));
  });
}

TEST_P(Operations, SolveTriangular) {
  run([&] {
    const View x = blank(n, k), rows = blank(k, n);
    solve_triangular(context, put(lower_only(positive)), put(sides), x, {.upper = false});
    const auto lower = [&](int b, int i, int j) { return i < j ? 0 : positive(b, i, j); };
    EXPECT_CLOSE(tabulate(n, n, lower) * get(x), sides);

    const auto strict = [&](int b, int i, int j) { return i <= j ? NAN : factor(b, i, j); };
    solve_triangular(context, put(adjoint(tabulate(n, n, strict))), put(adjoint(sides)), rows,
                     {.upper = true, .left = false, .unitriangular = true});
    EXPECT_CLOSE(get(rows) * adjoint(factor), adjoint(sides));
  });
}

TEST_P(Operations, LuFactorAndSolve) {
  run([&] {
    const View lu = blank(n, n), pivots(blank<std::int32_t>(batch * n), {batch, n}), x = blank(n, k);
    lu_factor(context, put(general), lu, pivots);
    lu_solve(context, lu, pivots, put(sides), x);
    EXPECT_CLOSE(general * get(x), sides);
    lu_solve(context, lu, pivots, put(sides), x, {.adjoint = true});
    EXPECT_CLOSE(adjoint(general) * get(x), sides);
  });
}

TEST_P(Operations, SolveAndInv) {
  run([&] {
    const View x = blank(n, k), inverse = blank(n, n);
    solve(context, put(general), put(sides), x);
    inv(context, put(general), inverse);
    EXPECT_CLOSE(general * get(x), sides);
    EXPECT_CLOSE(get(inverse) * general, identity(n));

    solve(context, put(lower_only(positive)), put(sides), x, {.assume = Assume::positive_definite});
    inv(context, put(lower_only(positive)), inverse, {.assume = Assume::positive_definite});
    EXPECT_CLOSE(positive * get(x), sides);
    EXPECT_CLOSE(get(inverse) * positive, identity(n));
  });
}

TEST_P(Operations, Determinants) {
  run([&] {
    const ConstView a(put<double>({1, 2, 4, 4}), {2, 2});
    double* results = blank<double>(3);
    det(context, a, {results, {}});
    slogdet(context, a, {results + 1, {}}, {results + 2, {}});
    const std::vector<double> values = get(results, 3);
    EXPECT_DOUBLE_EQ(values[0], -4);
    EXPECT_DOUBLE_EQ(values[1], -1);
    EXPECT_DOUBLE_EQ(values[2], std::log(4.0));
  });
}

TEST_P(Operations, Qr) {
  run([&] {
    for (const int inner : {n, k}) {
      const View q = blank(n, inner), r = blank(inner, k);
      qr(context, put(sides), q, r, {.complete = inner == n});
      EXPECT_CLOSE(get(q) * get(r), sides);
      EXPECT_CLOSE(adjoint(get(q)) * get(q), identity(inner));
    }
    const View r = blank(n, n);
    qr(context, put(adjoint(factor)), {}, r);
    EXPECT_CLOSE(get(r), adjoint(factor));
  });
}

TEST_P(Operations, Products) {
  run([&] {
    const Matrices product = general * sides;
    const Scalar alpha(2, 1), beta(0, -3);
    const View result = blank(n, k);
    matmul(context, put(general), put(sides), result);
    EXPECT_CLOSE(get(result), product);
    gemm(context, put(general), put(sides), {}, result, {.alpha = alpha});
    EXPECT_CLOSE(get(result), tabulate(n, k, [&](int b, int i, int j) { return alpha * product(b, i, j); }));
    gemm(context, put(general), put(sides), result, result, {.beta = beta});
    const auto sum = [&](int b, int i, int j) { return (1.0 + beta * alpha) * product(b, i, j); };
    EXPECT_CLOSE(get(result), tabulate(n, k, sum));
  });
}

TEST_P(Operations, Eigh) {
  run([&] {
    double *with_vectors = blank<double>(batch * n), *alone = blank<double>(batch * n);
    const View vectors = blank(n, n);
    eigh(context, put(lower_only(positive)), {with_vectors, {batch, n}}, vectors);
    eigvalsh(context, put(adjoint(lower_only(positive))), {alone, {batch, n}}, {.upper = true});
    const Matrices v = get(vectors);
    EXPECT_CLOSE(adjoint(v) * v, identity(n));
    for (const double* memory : {with_vectors, alone}) {
      const std::vector<double> values = get(memory, batch * n);
      const auto diagonal = [&](int b, int i, int j) { return i == j ? values[b * n + i] : 0; };
      EXPECT_CLOSE(adjoint(v) * positive * v, tabulate(n, n, diagonal));
    }
  });
}

TEST_P(Operations, GeneralisedEigh) {
  run([&] {
    double* values = blank<double>(batch * n);
    const View vectors = blank(n, n);
    eigh(context, put(positive * positive), put(positive), {values, {batch, n}}, vectors);
    EXPECT_CLOSE(adjoint(get(vectors)) * positive * get(vectors), identity(n));
    eigvalsh(context, put(positive), put(positive), {values, {batch, n}});
    for (const double value : get(values, batch * n)) EXPECT_NEAR(value, 1, 1e-13);
  });
}

TEST_P(Operations, Eig) {
  run([&] {
    Scalar *with_vectors = blank<Scalar>(batch * n), *alone = blank<Scalar>(batch * n);
    const View vectors = blank(n, n);
    eig(context, put(general), {with_vectors, {batch, n}}, vectors);
    eigvals(context, put(general), {alone, {batch, n}});
    for (const Scalar* memory : {with_vectors, alone}) {
      const std::vector<Scalar> values = get(memory, batch * n);
      const auto diagonal = [&](int b, int i, int j) { return i == j ? values[b * n + i] : 0; };
      EXPECT_CLOSE(general * get(vectors), get(vectors) * tabulate(n, n, diagonal));
    }
  });
}

TEST_P(Operations, Svd) {
  run([&] {
    double *with_vectors = blank<double>(batch * k), *alone = blank<double>(batch * k),
           *ratio = blank<double>(batch);
    const View u = blank(n, k), vh = blank(k, k);
    svd(context, put(sides), u, {with_vectors, {batch, k}}, vh, {.full_matrices = false});
    svdvals(context, put(sides), {alone, {batch, k}});
    cond(context, put(sides), {ratio, {batch}});
    for (const double* memory : {with_vectors, alone}) {
      const std::vector<double> values = get(memory, batch * k);
      const auto diagonal = [&](int b, int i, int j) { return i == j ? values[b * k + i] : 0; };
      EXPECT_CLOSE(get(u) * tabulate(k, k, diagonal) * get(vh), sides);
      EXPECT_NEAR(get(ratio, batch)[0] * values[k - 1], values[0], 1e-12);
    }
  });
}

TEST_P(Operations, LeastSquares) {
  run([&] {
    std::int32_t* ranks = blank<std::int32_t>(batch);
    const View x = blank(k, k), inverse = blank(k, n), rank(ranks, {batch});
    lstsq(context, put(sides), put(sides), x, rank);
    EXPECT_CLOSE(get(x), identity(k));
    EXPECT_EQ(get(ranks, batch), std::vector<std::int32_t>(batch, k));
    pinv(context, put(sides), inverse);
    EXPECT_CLOSE(get(inverse) * sides, identity(k));
    matrix_rank(context, put(sides), rank, {.rtol = 1});
    EXPECT_EQ(get(ranks, batch), std::vector<std::int32_t>(batch, 0));
    EXPECT_THROW(pinv(context, put(sides), inverse, {.rtol = -1}), std::invalid_argument);
  });
}

TEST_P(Operations, ExponentialsAndLogarithm) {
  run([&] {
    const View logarithm = blank(n, n), hermitian = blank(n, n), plain = blank(n, n);
    logmh(context, put(lower_only(positive)), logarithm);
    expmh(context, logarithm, hermitian);
    matrix_exp(context, logarithm, plain);
    EXPECT_CLOSE(get(hermitian), positive);
    EXPECT_CLOSE(get(plain), positive);
  });
}

TEST_P(Operations, RootsAndPowers) {
  run([&] {
    const View x = blank(n, n);
    sqrtmh(context, put(lower_only(positive)), x);
    EXPECT_CLOSE(get(x) * get(x), positive);
    powmh(context, put(lower_only(positive)), -0.5, x);
    EXPECT_CLOSE(get(x) * positive * get(x), identity(n));

    const Matrices powers[] = {identity(n), positive, positive * positive};
    powmh(context, put(positive), {put<double>({0, 1, 2}), {batch}}, x);
    EXPECT_CLOSE(get(x), tabulate(n, n, [&](int b, int i, int j) { return powers[b](b, i, j); }));

    const View singular = put(sides * adjoint(sides));
    std::int32_t* status = blank<std::int32_t>(batch);
    powmh(context, singular, -1, x, {.status = status});
    EXPECT_EQ(get(status, batch), std::vector<std::int32_t>(batch, -3));
    powmh(context, singular, -1, x, {.rtol = 1e-8});
    EXPECT_CLOSE(get(singular) * get(x) * sides, sides);
  });
}

TEST_P(Operations, Polar) {
  run([&] {
    const View unitary = blank(n, k), stretch = blank(k, k);
    polar(context, put(sides), unitary, stretch);
    EXPECT_CLOSE(get(unitary) * get(stretch), sides);
    EXPECT_CLOSE(adjoint(get(unitary)) * get(unitary), identity(k));
    EXPECT_THROW(polar(context, put(general), blank(n, n), blank(n, n), {.proper = true}), TypeError);

    double* results = blank<double>(8);
    polar(context, {put<double>({2, 0, 0, -1}), {2, 2}}, {results, {2, 2}}, {results + 4, {2, 2}},
          {.proper = true});
    EXPECT_EQ(get(results, 8), (std::vector<double>{1, 0, 0, 1, 2, 0, 0, -1}));
  });
}

TEST_P(Operations, PrecisionAndHalfTypes) {
  run([&] {
    // float32 loses the 1 beside 2³⁰, in whichever direction it sums.
    const ConstView row(put<float>({0x1p30, 1, -0x1p30}), {3}), column(put<float>({1, 1, 1}), {3});
    float* sum = blank<float>(1);
    matmul(context, row, column, {sum, {}}, Precision::double_precision);
    EXPECT_EQ(get(sum, 1)[0], 1);

    constexpr std::uint16_t four = 0x4400, quarter = 0x3400;
    Float16* half = put<Float16>({{four}});
    inv(context, {half, {1, 1}}, {half, {1, 1}});
    EXPECT_EQ(get(half, 1)[0].bits, quarter);
  });
}

}  // namespace
}  // namespace manymat::test
