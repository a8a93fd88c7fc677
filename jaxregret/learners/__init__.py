"""The learner protocol, its orthogonal parts, and the named learners made from them."""
