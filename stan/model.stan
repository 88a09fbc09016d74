// The one program behind every formula. Its data are a log density, written out as steps on whole vectors, so that no
// edit of a model compiles anything. docs/sampling.md derives that density, and engine/tape.py writes the steps.
// The comment after each `op ==` is the name by which Python finds that operation's number.
//
// stanc keeps a vector as plain arrays of values and gradients, which is several times faster, only if no element of
// it is ever indexed alone or assigned from another kind of vector. Hence sum(memory[i : i]) and the added zeros.
functions {
  #include functions/normal.stan
  #include functions/tails.stan
}
data {
  int D; // Coordinates. They fill the first places of the memory.
  int T; // Places in the memory, each written once.
  int sums; // Running totals. The first is the log density.

  // Steps come in runs that work on vectors of one length. A step is an operation and up to four whole numbers.
  int runs, S;
  array[runs] int run_length, run_saves, run_first, run_last;
  array[S] int operation, first, second, third, fourth;

  // Constant vectors, then matrices by column, lie end to end in `numbers`, and lists of places in `integers`.
  int V, M, I, N_numbers, N_integers;
  array[V + M] int heights, widths;
  vector[N_numbers] numbers;
  array[I] int lengths;
  array[N_integers] int integers;

  // Stan copies a matrix for each product unless it is a variable of its own, so the largest is one.
  int X_rows, X_columns;
  matrix[X_rows, X_columns] X;
}
transformed data {
  // Data that are declared with size zero take the size of their first value.
  array[V] vector[0] vectors;
  array[M] matrix[0, 0] matrices;
  array[I, 0] int places;
  int done = 0;
  for (i in 1 : V + M) {
    int count = heights[i] * widths[i];
    if (i <= V) {
      vectors[i] = segment(numbers, done + 1, count);
    } else {
      matrices[i - V] = to_matrix(segment(numbers, done + 1, count), heights[i], widths[i]);
    }
    done += count;
  }
  done = 0;
  for (i in 1 : I) {
    places[i] = segment(integers, done + 1, lengths[i]);
    done += lengths[i];
  }
}
parameters {
  vector[D] z;
}
model {
  vector[T] memory;
  memory[1 : D] = z;
  real zero = 0 * sum(z);
  array[sums] real total = rep_array(zero, sums);
  for (run in 1 : runs) {
    int n = run_length[run];
    vector[n] x; // What the steps work on.
    array[run_saves[run]] vector[n] saved; // Earlier values of x that this run needs again.
    for (s in run_first[run] : run_last[run]) {
      int op = operation[s];
      int a = first[s];
      int b = second[s];
      if (op < 10) {
        // Keep x, or add its weighted sum to a total.
        if (op == 1) { // save
          saved[a] = x;
        } else if (op == 2) { // store
          memory[a : a + n - 1] = x;
        } else if (op == 3) { // accumulate
          total[b] += dot_product(vectors[a], x);
        }
      } else if (op < 20) {
        // Start a new x.
        if (op == 10) { // recall
          x = saved[a] + rep_vector(zero, n);
        } else if (op == 11) { // slice
          x = memory[a : a + n - 1] * vectors[b][1];
        } else if (op == 12) { // gather
          x = memory[places[a]];
        } else if (op == 13) { // repeat
          x = rep_vector(sum(memory[a : a]), n);
        } else if (op == 14) { // constant
          x = rep_vector(zero, n) + vectors[a];
        } else if (op == 15) { // product
          x = matrices[b] * memory[places[a]];
        } else if (op == 16) { // product_largest
          x = X * memory[places[a]];
        } else if (op == 17) { // product_sparse
          x = csr_matrix_times_vector(n, size(places[a]), vectors[b], places[third[s]], places[fourth[s]],
                                      memory[places[a]]);
        } else if (op == 18) { // total
          x = rep_vector(total[a], 1);
        } else if (op == 19) { // normal_draw
          vector[n %/% 2] scale = memory[places[a]];
          vector[n %/% 2] score = memory[places[b]];
          vector[n %/% 2] standard = memory[places[third[s]]];
          x = normal_draw(scale, score, standard, matrices[fourth[s]]);
        }
      } else if (op < 40) {
        // Arithmetic with a saved vector, with one number from the memory, or with a constant.
        if (op == 20) { // add
          x = x + saved[a];
        } else if (op == 21) { // subtract
          x = x - saved[a];
        } else if (op == 22) { // subtract_reversed
          x = saved[a] - x;
        } else if (op == 23) { // multiply
          x = x .* saved[a];
        } else if (op == 24) { // divide
          x = x ./ saved[a];
        } else if (op == 25) { // divide_reversed
          x = saved[a] ./ x;
        } else if (op == 26) { // add_number
          x = x + sum(memory[a : a]);
        } else if (op == 27) { // multiply_number
          x = x * sum(memory[a : a]);
        } else if (op == 28) { // shift
          x = x + vectors[a];
        } else if (op == 29) { // shift_number
          x = x + vectors[a][1];
        } else if (op == 30) { // scale
          x = x .* vectors[a];
        } else if (op == 31) { // scale_number
          x = x * vectors[a][1];
        }
      } else if (op < 60) {
        // A function of each element of x.
        if (op == 40) { // exp
          x = exp(x);
        } else if (op == 41) { // log
          x = log(x);
        } else if (op == 42) { // square
          x = square(x);
        } else if (op == 43) { // sqrt
          x = sqrt(x);
        } else if (op == 44) { // reciprocal
          x = inv(x);
        } else if (op == 45) { // log1p
          x = log1p(x);
        } else if (op == 46) { // expm1
          x = expm1(x);
        } else if (op == 47) { // softplus
          x = log1p_exp(x);
        } else if (op == 48) { // quick_softplus
          x = log(exp(x) + 1); // stanc would make log1p_exp of log(1 + exp(x)), which is three times slower.
        } else if (op == 49) { // log1m_exp
          x = log1m_exp(x);
        } else if (op == 50) { // gammaln
          x = lgamma(x);
        } else if (op == 51) { // absolute
          x = abs(x);
        } else if (op == 52) { // sin
          x = sin(x);
        } else if (op == 53) { // arctan
          x = atan(x);
        } else if (op == 54) { // log_ndtr
          // erfc underflows, so Mills's ratio takes over below -30. `beyond` is how far below, and is usually zero.
          vector[n] beyond = 0.5 * (abs(x + 30) - (x + 30));
          if (sum(beyond) == 0) {
            x = log(0.5 * erfc(-sqrt(0.5) * x));
          } else {
            vector[n] log_tail = log(0.5 * erfc(-sqrt(0.5) * (x + beyond)));
            x = log_tail + normal_tail_ratio(beyond, 30);
          }
        }
      } else {
        // Functions that take their arguments from the memory, one element at a time.
        vector[n] each;
        for (i in 1 : n) {
          real u = sum(memory[places[a][i] : places[a][i]]);
          real v = sum(memory[places[b][i] : places[b][i]]);
          real w = third[s] ? sum(memory[places[third[s]][i] : places[third[s]][i]]) : 0;
          if (op == 60) { // betaln
            each[i] = lbeta(u, v);
          } else if (op == 61) { // log_gamma_tail
            each[i] = log_gamma_tail(u, v, w > 0);
          } else if (op == 62) { // log_beta_tail
            each[i] = log_beta_tail(u, v, w);
          } else if (op == 63) { // log_student_tail
            each[i] = log_student_tail(u, v);
          } else if (op == 64) { // maximum
            each[i] = fmax(u, v);
          }
        }
        x = rep_vector(zero, n);
        x += each;
      }
    }
  }
  target += total[1];
}
