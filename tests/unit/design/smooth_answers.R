# Writes smooth_answers.json: what brms and mgcv make of each term, on a made-up table. Run it from this folder.
suppressMessages(library(brms))
i <- 1:60
d <- data.frame(
  y = sin(i), x = round(10 * ((i * 0.618) %% 1)^1.5, 1), z = round(5 + 3 * cos(i^2), 2), w = 1 + i %% 7,
  month = 1 + i %% 12, g = factor(c("a", "b", "c")[1 + (i %/% 2) %% 3])
)
d$o <- ordered(d$g)
rows <- c(1, 2, 17, 40)
covariance <- function(z) tcrossprod(z[rows, , drop = FALSE])

smooth <- function(term, ...) {
  data <- standata(as.formula(paste("y ~", term)), d, ...)
  list(blocks = unname(lapply(data[startsWith(names(data), "Zs_")], covariance)), free = covariance(data$Xs))
}
process <- function(term) {
  formula <- as.formula(paste("y ~", term))
  data <- standata(formula, d)
  priors <- default_prior(formula, d)
  list(x = data$Xgp_1[data$Jgp_1[rows], ], frequencies = data$slambda_1, prior = tail(priors$prior[priors$class == "lscale"], 1))
}
smooths <- c(
  "s(x)", "s(x, k = 5)", "s(x, z, k = 12)", 's(x, bs = "cr", k = 6)', 's(month, bs = "cc", k = 6)', "s(x, by = g, k = 5)",
  "s(x, by = o, k = 5)", "s(x, by = w, k = 5)", 's(g, bs = "re")', 's(w, g, bs = "re")', 's(x, g, bs = "fs", k = 5)',
  "t2(x, z)", "t2(z, w, k = c(4, 5))", 't2(x, month, bs = c("cr", "cc"))', 't2(x, z, bs = "tp")'
)
answers <- sapply(smooths, smooth, simplify = FALSE)
answers[['s(month, bs = "cc", k = 6, knots = c(0.5, 12.5))']] <-
  smooth('s(month, bs = "cc", k = 6)', knots = list(month = c(0.5, 12.5)))
answers[['s(x, bs = "cr", k = 4, knots = c(1, 2, 4, 7))']] <- smooth('s(x, bs = "cr", k = 4)', knots = list(x = c(1, 2, 4, 7)))
processes <- sapply(c("gp(x, k = 4)", "gp(x, z, k = 2, c = 2)", "gp(w, k = 3, scale = FALSE)"), process, simplify = FALSE)
jsonlite::write_json(list(smooths = answers, processes = processes), "smooth_answers.json", digits = I(7))
