"""Integrates a row's likelihood over the effects that no other row informs, given all the other parameters.

Leaving such a row out changes its own effect from nearly known to unknown, which no reweighting of posterior
draws can follow. Reweighting the other parameters by the integrated likelihood can. Nothing here knows a
field or a family:

    latent        the terms' latent values z: design A, precision Q and constraints C z = 0
    directions    for each row, the ways to move z that change its predictor and no other row's
    conditionals  the normal law of a row's predictor along them, in each draw
    quadrature    the integral of the likelihood over that law
"""
