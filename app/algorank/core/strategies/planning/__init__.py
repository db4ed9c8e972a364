"""The session half of `auto`: each past dataset is a guess at the new one, and tests weigh them."""
