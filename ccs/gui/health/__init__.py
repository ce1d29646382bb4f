"""The Health view: what `doctor` finds, as cards with the buttons that mend it."""
