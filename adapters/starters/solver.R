# A solver for mdpconform. Replace solve_mdp and evaluate_policy with calls to your solver,
# and set the claims. It requires the package jsonlite.

epsilon <- 1e-6
handshake <- list(
  name = "my-solver",
  claims = list(values = "epsilon", policy = "epsilon", epsilon = epsilon),
  op_claims = list(evaluate = list(values = "exact")),
  # Only models within these limits are sent. With stochastic_policies = FALSE, a policy is a vector of actions.
  accepts = list(gamma_max = 0.999, max_states = 300, stochastic_policies = FALSE)
)

# Value iteration on P[s, s', a] and R[s, a], the array layout of MDPtoolbox.
solve_mdp <- function(P, R, gamma) {
  transition_matrix <- matrix(aperm(P, c(1, 3, 2)), ncol = nrow(R))
  values <- numeric(nrow(R))
  repeat {
    q <- R + gamma * as.vector(transition_matrix %*% values)
    policy <- max.col(q, ties.method = "first")
    next_values <- q[cbind(seq_along(policy), policy)]
    residual <- max(abs(next_values - values))
    values <- next_values
    if (2 * gamma * residual <= epsilon * (1 - gamma)) {
      return(list(values = values, policy = policy))
    }
  }
}

evaluate_policy <- function(P, R, gamma, policy) {
  states <- seq_along(policy)
  P_policy <- t(vapply(states, function(s) P[s, , policy[s]], numeric(length(states))))
  list(values = solve(diag(length(states)) - gamma * P_policy, R[cbind(states, policy)]))
}

# The code below implements the protocol, whose indices are 0-based. The functions above use 1-based indices.

build_transition_array <- function(model) {
  P <- array(0, c(model$states, model$states, model$actions))
  for (s in seq_len(model$states)) for (a in seq_len(model$actions)) for (outcome in model$transitions[[s]][[a]]) {
    P[s, outcome[[1]] + 1, a] <- P[s, outcome[[1]] + 1, a] + outcome[[2]]
  }
  P
}

answer_request <- function(request, ops) {
  model <- request$model
  to_state_matrix <- function(rows) matrix(unlist(rows), nrow = model$states, byrow = TRUE)
  arguments <- list(build_transition_array(model), to_state_matrix(model$rewards), model$gamma)
  if (request$op == "evaluate") {
    arguments$policy <- max.col(to_state_matrix(request$policy), ties.method = "first")
  }
  reply <- do.call(ops[[request$op]], arguments)
  if (!is.null(reply$policy)) {
    reply$policy <- reply$policy - 1
  }
  reply
}

serve <- function(handshake, ops) {
  input_connection <- file("stdin", "r")
  while (length(line <- readLines(input_connection, n = 1)) > 0) {
    request <- jsonlite::parse_json(line)
    reply <- if (request$op == "hello") {
      c(handshake, list(protocol = 1, ops = names(ops)))
    } else {
      tryCatch(answer_request(request, ops), error = function(e) list(status = "error", message = conditionMessage(e)))
    }
    # By default toJSON rounds to four decimals.
    cat(jsonlite::toJSON(c(list(id = request$id), reply), auto_unbox = TRUE, digits = I(17)), "\n", sep = "")
    flush(stdout())
  }
}

if (sys.nframe() == 0) { # the file is run as a script, not sourced
  serve(handshake, list(solve = solve_mdp, evaluate = evaluate_policy))
}
