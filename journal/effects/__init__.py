"""How each kind of effect is staged, published and taken back, and the one guarded removal."""
