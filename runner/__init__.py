"""Everything that touches data: reading, binding, fitting, predicting, checking, reporting."""
