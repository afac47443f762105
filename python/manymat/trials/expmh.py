from ._functions import register_hermitian

register_hermitian(
    "expmh",
    lambda library, values: library.exp(values),
    1000,
    lambda draw: draw.hermitian() / draw.shape.n**0.5,
)
