"""The online fold of observations into interactions, visits, objects and places."""
