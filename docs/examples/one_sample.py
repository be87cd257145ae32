import math
import random
import statistics

T_QUANTILE = {10: 2.262157, 30: 2.045230}


def estimate(shape, size, seed):
    """One sample from a distribution with mean 0 and standard deviation 1."""
    generator = random.Random(seed)
    sample = [generator.gauss(0, 1) for _ in range(size)]
    if shape == "lognormal":
        sample = [(math.exp(z) - math.exp(0.5)) / math.sqrt(math.e * (math.e - 1)) for z in sample]
    mean = statistics.fmean(sample)
    se = math.sqrt(sum((x - mean) ** 2 for x in sample) / (size - 1) / size)
    return {"error": mean, "covered": abs(mean) <= T_QUANTILE[size] * se}
