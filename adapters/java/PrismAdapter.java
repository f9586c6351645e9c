// Adapter for PRISM's explicit engine, which runs in this JVM. CLASSPATH must contain PRISM's
// classes and its lib/*.
//
// PRISM rejects negative rewards, so rmax accepts nonnegative rewards, and rmin accepts
// nonpositive rewards and negates them into costs. Value iteration uses the default relative
// convergence criterion. Interval iteration, which rejects end components, uses -absolute.
// docs/adapters.md gives the source of each claim.

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import explicit.Distribution;
import explicit.MDPModelChecker;
import explicit.MDPSimple;
import explicit.rewards.MDPRewardsSimple;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import prism.PrismComponent;
import prism.PrismDevNullLog;
import prism.PrismException;
import prism.PrismSettings;

public class PrismAdapter {
  static final double EPSILON = 1e-6;

  final String algorithm;
  final boolean minimisesCost;
  final boolean usesIntervalIteration;
  final PrismComponent prismComponent = new PrismComponent();

  PrismAdapter(String algorithm) throws PrismException {
    this.algorithm = algorithm;
    minimisesCost = algorithm.startsWith("rmin");
    usesIntervalIteration = algorithm.endsWith("-interval");
    PrismSettings settings = new PrismSettings();
    settings.set(PrismSettings.PRISM_TERM_CRIT, usesIntervalIteration ? "Absolute" : "Relative");
    settings.set(PrismSettings.PRISM_TERM_CRIT_PARAM, EPSILON);
    settings.set(PrismSettings.PRISM_INTERVAL_ITER, usesIntervalIteration);
    prismComponent.setSettings(settings);
    prismComponent.setLog(new PrismDevNullLog());
  }

  public static void main(String[] args) throws IOException, PrismException {
    PrismAdapter adapter = new PrismAdapter(args[0]);
    Gson gson = new GsonBuilder().serializeSpecialFloatingPointValues().create();
    BufferedReader reader = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = reader.readLine(); line != null; line = reader.readLine()) {
      JsonObject request = JsonParser.parseString(line).getAsJsonObject();
      boolean isHandshake = request.get("op").getAsString().equals("hello");
      Map<String, Object> reply =
          new HashMap<>(
              isHandshake ? adapter.buildHandshake() : adapter.answerRequest(request.getAsJsonObject("model")));
      reply.put("id", request.get("id"));
      System.out.println(gson.toJson(reply));
    }
  }

  Map<String, Object> buildHandshake() {
    return Map.of(
        "protocol", 1,
        "name", "prism:" + algorithm,
        "claims", usesIntervalIteration
            ? Map.of("values", "epsilon", "policy", "none", "epsilon", EPSILON)
            : Map.of("values", "residual", "policy", "none", "relative", EPSILON),
        "accepts", Map.of(
            "gamma_min", 1,
            "gamma_max", 1,
            "undiscounted", usesIntervalIteration ? "transient" : minimisesCost ? "any" : "unbounded",
            "objective", minimisesCost ? "must_end" : "total",
            "reward_sign", minimisesCost ? "nonpositive" : "nonnegative",
            "termination", "any",
            "unavailable_actions", true,
            "repeated_successors", true));
  }

  Map<String, Object> answerRequest(JsonObject model) {
    try {
      return Map.of("values", solveModel(model));
    } catch (PrismException | RuntimeException exception) {
      boolean isNotConverged = String.valueOf(exception.getMessage()).contains("did not converge");
      return Map.of("status", isNotConverged ? "not_converged" : "error", "message", exception.toString());
    }
  }

  // Terminated outcomes lead to an additional absorbing state, terminalState, which is the
  // target of Rmin.
  double[] solveModel(JsonObject model) throws PrismException {
    int terminalState = model.get("states").getAsInt();
    double rewardSign = minimisesCost ? -1 : 1;
    MDPSimple<Double> mdp = new MDPSimple<>(terminalState + 1);
    MDPRewardsSimple<Double> rewards = new MDPRewardsSimple<>(terminalState + 1);
    for (int s = 0; s < terminalState; s++) {
      JsonArray rows = model.getAsJsonArray("transitions").get(s).getAsJsonArray();
      JsonArray actionRewards = model.getAsJsonArray("rewards").get(s).getAsJsonArray();
      for (int a = 0; a < rows.size(); a++) {
        if (!rows.get(a).isJsonNull()) {
          // The label a prevents PRISM from merging actions with equal distributions.
          int choiceIndex =
              mdp.addActionLabelledChoice(s, toDistribution(rows.get(a).getAsJsonArray(), terminalState), a);
          rewards.setTransitionReward(s, choiceIndex, Math.abs(actionRewards.get(a).getAsDouble()));
        }
      }
    }
    Distribution<Double> selfLoop = Distribution.ofDouble();
    selfLoop.add(terminalState, 1.0);
    mdp.addChoice(terminalState, selfLoop);
    mdp.addInitialState(0);
    BitSet targetStates = new BitSet();
    targetStates.set(terminalState);

    MDPModelChecker modelChecker = new MDPModelChecker(prismComponent);
    double[] values =
        minimisesCost
            ? modelChecker.computeReachRewards(mdp, rewards, targetStates, true).soln
            : modelChecker.computeTotalRewards(mdp, rewards, false).soln;
    return Arrays.stream(values, 0, terminalState).map(value -> rewardSign * value).toArray();
  }

  static Distribution<Double> toDistribution(JsonArray outcomes, int terminalState) {
    Distribution<Double> distribution = Distribution.ofDouble();
    for (JsonElement outcomeElement : outcomes) {
      JsonArray outcome = outcomeElement.getAsJsonArray();
      double probability = outcome.get(1).getAsDouble();
      if (probability > 0) {
        distribution.add(outcome.get(3).getAsBoolean() ? terminalState : outcome.get(0).getAsInt(), probability);
      }
    }
    return distribution;
  }
}
