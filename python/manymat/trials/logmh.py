from ._functions import register_hermitian

register_hermitian("logmh", lambda library, values: library.log(values), 2000)
