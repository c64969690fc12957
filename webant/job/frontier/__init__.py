"""Which visits there are, and which comes next."""
