"""What a voice sounds like, frame by frame: mel cepstra, and a Gaussian for any set of frames."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dct

from language.audio import RATE
from language.recognition import activity
from language.recognition.sound import Samples, mel_power
from language.recognition.words import Word

Floats = NDArray[np.float64]
BANDS, CEPSTRA = 40, 24
QUIETEST = 20  # percent of the frames, which hold more of the room than of the voice
PRIOR_FRAMES = 100  # how strongly a speaker's covariance is drawn to everyone's


def of_words(words: list[Word], sound: Samples) -> tuple[NDArray[np.float16], NDArray[np.int32]]:
    """Frames × CEPSTRA, and the word to which each frame belongs."""
    if not words:
        return np.empty((0, CEPSTRA), np.float16), np.empty(0, np.int32)
    cepstra = dct(np.log(mel_power(sound, BANDS, RATE // activity.FRAMES_A_SECOND) + 1e-8), norm="ortho")
    owners = np.full(len(cepstra), -1, np.int32)
    for number, word in enumerate(words):
        owners[activity.frames(word.start, word.end)] = number
    spoken = owners >= 0
    kept = spoken & (cepstra[:, 0] >= np.percentile(cepstra[spoken, 0], QUIETEST))
    return cepstra[kept, 1 : CEPSTRA + 1].astype(np.float16), owners[kept]


@dataclass(frozen=True)
class Moments:
    """Of sets of frames, along the first axis. They add up, so a stretch is easily left out of its speaker's."""

    counts: Floats
    sums: Floats
    products: Floats

    @classmethod
    def of(cls, sets: list[Floats]) -> Self:
        return cls(
            np.array([len(frames) for frames in sets], float),
            np.array([frames.sum(axis=0) for frames in sets]),
            np.array([frames.T @ frames for frames in sets]),
        )

    def __getitem__(self, chosen: Any) -> "Moments":
        return Moments(self.counts[chosen], self.sums[chosen], self.products[chosen])

    def others(self, members: NDArray[np.bool_]) -> tuple[Floats, Floats, Floats]:
        """For each set, the mean, precision and log determinant of the members without it. Frames are whitened."""
        counts = self.counts[members].sum() - self.counts * members
        sums = self.sums[members].sum(axis=0) - self.sums * members[:, None]
        products = self.products[members].sum(axis=0) - self.products * members[:, None, None]
        means = sums / (counts[:, None] + 10)
        scatter = products - sums[:, :, None] * means[:, None, :] + PRIOR_FRAMES * np.eye(sums.shape[1])
        covariances = scatter / (counts + PRIOR_FRAMES)[:, None, None]
        return means, np.linalg.inv(covariances), np.linalg.slogdet(covariances)[1]

    def likelihood(self, members: NDArray[np.bool_]) -> Floats:
        """The log likelihood of each set under the Gaussian of the other members."""
        means, precisions, determinants = self.others(members)
        pulls = np.einsum("nij,nj->ni", precisions, means)
        squares = np.einsum("nij,nij->n", precisions, self.products) - 2 * (pulls * self.sums).sum(axis=1)
        return -(squares + self.counts * ((pulls * means).sum(axis=1) + determinants)) / 2
