"""Mean dynamics: the map that replaces each round's learning by its expectation.

With x the row's state, and p and q the two players' chances of carrying out each action,
x' = sum over i, j of p_i(x) q_j(y) learn(x, i, j), and likewise for the column's state y.
"""
