"""Results and tickets in other tools' formats, in both directions."""
