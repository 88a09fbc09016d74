"""Non-linear formulas: a predictor that is an expression of columns and of other predictors."""
