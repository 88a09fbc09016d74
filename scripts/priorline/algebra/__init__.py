"""Write a density once, in numpy, and run it on three kinds of vector.

On arrays it gives numbers. On a `Jet` it gives derivatives, for the search. On an `Expression` it gives the steps that
Stan runs. The last axis is the vector; arrays may have draws before it, and a vector of length one broadcasts.
"""
