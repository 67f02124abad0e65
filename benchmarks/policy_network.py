"""A small convolutional policy and its behaviour cloning, in NumPy, which Metaworld has already."""

import numpy as np

SIZE = 84
ARM = ACTION = 4  # the hand's position and the gripper's opening; a change of each
PATCHES, CHANNELS = (4, 3), (16, 16)  # of two convolutions, whose strides equal their kernels
FEATURES, HIDDEN = 32, 128
BATCH, RATE, DECAY = 64, 2e-3, 0.1


def _patches(image: np.ndarray, side: int) -> np.ndarray:
    count, cells = len(image), image.shape[1] // side
    tiles = image.reshape(count, cells, side, cells, -1).swapaxes(2, 3)
    return tiles.reshape(count, cells, cells, -1)


def _unpatch(patches: np.ndarray, side: int) -> np.ndarray:
    count, cells = patches.shape[:2]
    tiles = patches.reshape(count, cells, cells, side, -1).swapaxes(2, 3)
    return tiles.reshape(count, cells * side, cells * side, -1)


class Policy:
    """Two convolutions and a dense layer for the image, then two hidden layers with the arm."""

    def __init__(self, images: np.ndarray, arms: np.ndarray, rng: np.random.Generator) -> None:
        self.mean_image = images.mean(0, dtype=np.float32)
        self.mean_arm, self.arm_scale = arms.mean(0), arms.std(0) + 0.01
        cells = SIZE // PATCHES[0] // PATCHES[1]
        shapes = [
            (PATCHES[0] ** 2 * 3, CHANNELS[0]),
            (PATCHES[1] ** 2 * CHANNELS[0], CHANNELS[1]),
            (cells**2 * CHANNELS[1], FEATURES),
            (FEATURES + ARM, HIDDEN),
            (HIDDEN, HIDDEN),
            (HIDDEN, ACTION),
        ]
        self.weights = [rng.normal(0, s[0] ** -0.5, s).astype(np.float32) for s in shapes]
        self.biases = [np.zeros(s[1], np.float32) for s in shapes]

    def __call__(self, image: np.ndarray, arm: np.ndarray) -> np.ndarray:
        return self._forward(image[None], arm[None])[0][0]

    def _forward(self, images: np.ndarray, arms: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        """Returns the actions, and each layer's input."""
        x, inputs = (images - self.mean_image) / 64, []
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            if layer < 2:
                x = _patches(x, PATCHES[layer])
            elif layer == 2:
                x = x.reshape(len(x), -1)
            elif layer == 3:
                x = np.hstack([x, (arms - self.mean_arm) / self.arm_scale], dtype=np.float32)
            x = np.maximum(x, 0) if layer not in (0, 3) else x
            inputs.append(x)
            x = (x.reshape(-1, len(weight)) @ weight + bias).reshape(*x.shape[:-1], -1)
        return x, inputs

    def gradients(
        self, images: np.ndarray, arms: np.ndarray, actions: np.ndarray
    ) -> list[np.ndarray]:
        """Of the Huber loss, for the weights and then the biases."""
        predicted, inputs = self._forward(images, arms)
        error = np.clip(predicted - actions, -0.1, 0.1) / len(actions)
        weights: list[np.ndarray] = []
        biases: list[np.ndarray] = []
        for layer, weight in reversed(list(enumerate(self.weights))):
            x, error = inputs[layer], error.reshape(-1, weight.shape[1])
            weights.insert(0, x.reshape(len(error), -1).T @ error)
            biases.insert(0, error.sum(0))
            if layer:
                error = (error @ weight.T).reshape(x.shape)
                error = error[:, :FEATURES] if layer == 3 else error * (x > 0)
                error = _unpatch(error, PATCHES[1]) if layer == 1 else error
        return weights + biases


def clone(images: np.ndarray, arms: np.ndarray, actions: np.ndarray, steps: int) -> Policy:
    """Fits a policy to the expert's actions, by AdamW with a rate that falls to zero."""
    rng = np.random.default_rng(0)
    policy = Policy(images, arms, rng)
    parameters = policy.weights + policy.biases
    means, squares = ([np.zeros_like(p) for p in parameters] for _ in range(2))
    for step in range(1, steps + 1):
        rows = rng.integers(len(images), size=BATCH)
        gradients = policy.gradients(images[rows], arms[rows], actions[rows])
        rate = RATE * min(step / 100, 1 - step / steps)
        for parameter, gradient, mean, square in zip(
            parameters, gradients, means, squares, strict=True
        ):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            scale = np.sqrt(square / (1 - 0.99**step)) + 1e-8
            parameter -= rate * (mean / scale + DECAY * parameter)
    return policy
