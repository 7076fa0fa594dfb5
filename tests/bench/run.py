"""dictum against its peers: on one thread and in float32, unless a line says otherwise."""
import coding
import convolution
import learning
import scale
import structure
import vision
from race import describe_machine
from targets import main

describe_machine()
main(
    coding.PARTS + structure.PARTS + learning.PARTS + vision.PARTS + convolution.PARTS + scale.PARTS
)
