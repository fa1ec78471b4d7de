"""What PPO and imitation measure."""

from ...learning.metrics import Metric

PREDICTION_PANEL = "prediction"

PPO_METRICS = {
    "kl_divergence": Metric(title="KL divergence from the policy that played", unit="nats"),
    "clipped_share": Metric(title="Share of ratios that were clipped"),
}
IMITATION_METRICS = {
    "accuracy": Metric(title="Held-out moves predicted", unit="%", panel=PREDICTION_PANEL, better="higher"),
    "commonest_action": Metric(title="Always the commonest action", unit="%", panel=PREDICTION_PANEL),
    "validation_loss": Metric(title="Validation loss", better="lower"),
}
