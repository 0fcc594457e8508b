"""The laser's second bounce: the glow beside a stripe, its reflections, and the glow in plastic.

The stripe is a few straight line lights (`emitters`). Their light at a point in `sight` is a short
quadrature along each (`peaks`, `transport`), which is done at as few pixels as give the rest by
interpolation (`quadtree`). Nothing is random.
"""
