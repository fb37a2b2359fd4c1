"""Making a report's subsite agree with its site."""

import numpy as np

Array = np.ndarray


def nest(child: Array, parent: Array, parents: Array) -> Array:
    """Subsite probabilities that follow those of the sites, and peak within the likeliest site.

    `child` and `parent` are log probabilities. `parents[c]` is the site of subsite c, or -1.
    """
    own = np.exp(np.maximum(child, -60))
    sums = np.zeros((parent.shape[1] + 1, len(own)), np.float32)
    np.add.at(sums, parents, own.T)
    sites = np.exp(np.maximum(parent, -60))[:, parents]
    joint = np.where(parents >= 0, own / sums[parents].T * sites, own)
    inside = parents == parent.argmax(axis=1)[:, None]
    best = np.where(inside, joint, 0).max(axis=1, keepdims=True)
    joint = np.where(inside | (best == 0), joint, np.minimum(joint, 0.999 * best))
    return joint / joint.sum(axis=1, keepdims=True)
