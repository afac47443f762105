from ._functions import register_hermitian

register_hermitian("powmh", lambda library, values: values**-0.5, 2000, options={"p": -0.5})
