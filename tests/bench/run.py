"""dictum against its peers: on one thread and in float32, unless a line says otherwise."""
import warnings

import against_release
import against_spams
import coding
import convolution
import hosts
import learning
import scale
import structure
import vision
from race import describe_machine
from targets import main

warnings.simplefilter("ignore")  # the peers' own, of convergence
describe_machine()
main(
    coding.PARTS
    + against_spams.PARTS
    + hosts.PARTS
    + structure.PARTS
    + learning.PARTS
    + vision.PARTS
    + convolution.PARTS
    + scale.PARTS
    + against_release.PARTS
)
