"""From the checked model to the program that both back ends print."""
