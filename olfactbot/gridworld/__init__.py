"""The grid benchmark of Loisy and Eloy (2022): its problem, beliefs, compiled kernels and learning."""
