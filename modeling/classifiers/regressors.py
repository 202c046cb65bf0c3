"""Models for a numeric target."""

from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge

from modeling.classifiers.base import Classifier

RIDGE = Classifier("ridge", "Ridge regression", lambda _: Ridge(), {"alpha": (1.0, 10.0, 100.0, 1000.0, 0.1)})
FOREST = Classifier(
    "forest",
    "Random forest",
    lambda setup: RandomForestRegressor(min_samples_leaf=3, max_features="sqrt", random_state=setup.seed),
)
