"""What a run is given: its rule, params, options and starts."""
