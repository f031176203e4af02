"""What is stored for roles: their tokens, the revoked ones, and each user's recent usage."""
