"""Maps of the gas, made from scattered readings."""
