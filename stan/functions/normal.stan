/**
 * Turn standard normal z into a draw from the normal with precision P = I + diag(scale) A diag(scale) and
 * mean P \ score. With P = L L', that is P \ (score + L z).
 *
 * @return the draw, followed by the diagonal of L, whose product is one over the Jacobian
 */
vector normal_draw(vector scale, vector score, vector z, data matrix A) {
  int n = rows(z);
  matrix[n, n] P = (scale * scale') .* A + identity_matrix(n);
  matrix[n, n] L = cholesky_decompose(P);
  vector[2 * n] both;
  both[1 : n] = mdivide_left_spd(P, score + L * z);
  both[n + 1 : 2 * n] = diagonal(L);
  return both;
}
