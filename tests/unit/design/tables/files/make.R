# Writes the made-up files in this folder: Rscript make.R
plots <- data.frame(
  mass = c(0.1 + 0.2, NA, 1e-300, 4),
  id = 1:4,
  count = c(3L, NA, 0L, 100000L),
  alive = c(TRUE, NA, FALSE, TRUE),
  dose = factor(c("high", "low", NA, "low"), levels = c("low", "unused", "high")),
  grade = ordered(c("poor", "good", "poor", "good"), levels = c("poor", "good")),
  site = c("Zürich", NA, iconv("Genève", "UTF-8", "latin1"), "None"),
  code = c("7", "7", "9", "9"),
  day = as.Date(c("1970-01-11", NA, "2020-01-01", "1969-12-31")),
  moment = as.POSIXct(c(0, 90, NA, 86400), tz = "UTC")
)
plots$scaled <- scale(c(1, 1, 3, 3), scale = FALSE)
plots$nested <- list(1, 2:3, "a", NULL)
plots$matrix <- matrix(1:8, 4)
class(plots) <- c("tbl_df", "tbl", "data.frame")
saveRDS(plots, "plots.rds")
saveRDS(plots, "plots_version2_xz.rds", version = 2, compress = "xz")
saveRDS(matrix(1:4, 2), "matrix.rds")

survey <- data.frame(site = as.character(c(1L, NA, 100000L, 1L, 100000L, 1L)), country = c("NA", "DE", NA, "NA", "DE", "DE"))
spss <- c("haven_labelled_spss", "haven_labelled", "vctrs_vctr", "double")
survey$age <- structure(c(31, 999, 45, -8, -1, 60), na_values = 999, na_range = c(-9, -1), class = spss)
survey$trust <- structure(c(1, 2, 3, 99, 5, 4), labels = c(None = 1, Full = 5, Weigert = 99), class = spss[-1])
survey$when <- as.POSIXct("2024-03-01 12:00", tz = "Europe/Berlin") + 86400 * 0:5
survey$summed <- survey$named <- survey$custom <- factor(rep(c("a", "b", "c"), 2))
contrasts(survey$summed) <- contr.sum(3)
contrasts(survey$named) <- "contr.helmert"
contrasts(survey$custom) <- cbind(ab = c(-0.5, 0.5, 0), rest = c(-1, -1, 2))
seed <- 1
save(seed, survey, file = "survey.RData")
save(plots, survey, file = "two_tables.RData")

# model.matrix, for each of these formulas.
trial <- data.frame(f = factor(rep(c("a", "b", "c", "d", "e"), 4)), g = factor(rep(c("u", "v"), each = 10)), x = (1:20)^2 %% 7)
formulas <- c(
  "C(f, contr.sum) * C(g, contr.sum)", "C(f, sum)", 'C(f, "contr.sum")', "C(f, contr.sum(5)) + x", "0 + C(f, sum) + C(g, sum)",
  "C(f, contr.helmert) * x", "C(f, helmert):g", "g/C(f, contr.poly)", "C(f, poly, 2)", "C(f)", "C(ordered(f))",
  "C(f, treatment)", "C(f, contr.treatment)", 'C(f, "contr.treatment")', "C(f, base = 3)", "C(f, treatment, base = 2)",
  "C(f, contr.treatment(5, base = 4))", "C(f, SAS)", "C(f, contr.SAS)", "factor(C(f, sum))", "C(relevel(f, \"c\"), sum)"
)
columns <- lapply(formulas, function(formula) {
  x <- model.matrix(reformulate(formula), trial)
  data.frame(formula, column = colnames(x), values = apply(signif(x, 12), 2, paste, collapse = " "))
})
write.csv(do.call(rbind, columns), "contrasts.csv", row.names = FALSE)
