from ._functions import register_hermitian

register_hermitian("sqrtmh", lambda library, values: library.sqrt(values), 200)
