"""Search spaces, their encoding, and the strategy that searches them."""
