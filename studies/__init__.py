"""Who took part, what they gave, what they agreed to, and who may see it."""
