// Logs of tail probabilities, exact far beyond where the probability itself underflows.
// Stan's own are not, and some of them take minutes to differentiate.

/**
 * log P(Z > start + beyond) - log P(Z > start) for a standard normal Z, by the asymptotic series of Mills's ratio.
 * From a start of 30 the error is below 1e-11.
 */
vector normal_tail_ratio(vector beyond, data real start) {
  vector[rows(beyond)] u = inv(square(beyond + start));
  real at = inv_square(start);
  return -0.5 * beyond .* (beyond + 2 * start) - log1p(beyond * inv(start))
         + log1p(-u .* (1 - 3 * u .* (1 - 5 * u .* (1 - 7 * u)))) - log1p(-at * (1 - 3 * at * (1 - 5 * at * (1 - 7 * at))));
}

/**
 * A tail of the gamma distribution with rate 1, at exp(log_x).
 * The smaller tail comes from its series (DLMF 8.7.1) or its continued fraction (DLMF 8.9.2).
 *
 * @param is_upper 1 for log P(X > x), 0 for log P(X <= x)
 */
real log_gamma_tail(real shape, real log_x, int is_upper) {
  real x = exp(log_x);
  int above = x > shape + 1;
  real d = above ? inv(x + 1 - shape) : inv(shape);
  real c = 1e300;
  real total = d;
  real change = 1;
  int n = 0;
  while (change > 1e-15 && n < 1000000) {
    n += 1;
    if (above) { // Lentz's method
      real numerator = n * (shape - n);
      real denominator = x + (2 * n + 1) - shape;
      d = inv(denominator + numerator * d);
      c = denominator + numerator / c;
      total *= c * d;
      change = n < 8 ? 1 : abs(c * d - 1); // At a whole shape the value settles before its derivative does.
    } else {
      d *= x / (shape + n);
      total += d;
      change = d / total;
    }
  }
  real value = shape * log_x - x - lgamma(shape) + log(total);
  return above == is_upper ? value : log1m_exp(value);
}

/** log P(X <= inv_logit(log_odds)) for X ~ beta(alpha, beta), by the continued fraction of DLMF 8.17.22. */
real log_beta_tail(real alpha, real beta, real log_odds) {
  int mirrored = log_odds > log((alpha + 1) / (beta + 1)); // The fraction converges on the near side of the mean.
  real a = mirrored ? beta : alpha;
  real b = mirrored ? alpha : beta;
  real odds = mirrored ? -log_odds : log_odds;
  real x = inv_logit(odds);
  real d = 1;
  real c = 1e300;
  real total = 1;
  real change = 1;
  int n = 0;
  while (change > 1e-15 && n < 1000000) {
    int m = (n + 1) %/% 2;
    real term = x * (n % 2 ? m * (b - m) : -(a + m) * (a + b + m)) / ((a + n) * (a + n + 1));
    d = inv(1 + term * d);
    c = 1 + term / c;
    total *= c * d;
    change = n < 8 || n % 2 ? 1 : abs(c * d - 1);
    n += 1;
  }
  real value = -a * log1p_exp(-odds) - b * log1p_exp(odds) - log(a) - lbeta(a, b) + log(total);
  return mirrored ? log1m_exp(value) : value;
}

/** log P(T <= t) for Student's T: a tail holds half the mass of beta(nu / 2, 1 / 2) below nu / (nu + t^2). */
real log_student_tail(real nu, real t) {
  real value = log(0.5) + log_beta_tail(nu / 2, 0.5, log(nu) - log(square(t) + 1e-200));
  return t > 0 ? log1m_exp(value) : value;
}
