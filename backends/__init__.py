"""Back ends: each is a printer (IR to code) and a driver (code and arrays to draws)."""
