"""`priorline.load` and `priorline.fit`: an analysis as Python objects."""
