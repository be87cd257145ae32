import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import linalg, optimize, special, stats

from audit.methods.numerics.least_squares import ols
from audit.methods.numerics.logit import logistic_with_counts, separated

K, N = np.repeat([1, 5, 25], 72), np.tile(np.repeat([40, 200, 1000], 24), 3)
LATTICE = np.column_stack([np.ones(216), np.log(K), np.log(N)])


def logistic(design, values, weights=None, clusters=None):
    return logistic_with_counts(design, values, weights, clusters)[0]


def data(seed, n=60):
    rng = np.random.default_rng(seed)
    design = np.column_stack([np.ones(n), rng.normal(size=n), rng.integers(2, size=n)])
    clusters = rng.integers(9, size=n)
    return design, design @ [0.2, 0.5, -0.4] + rng.normal(size=n) + rng.normal(size=9)[clusters], clusters


def table(fit):
    found = [fit.estimate(term) for term in np.eye(fit.coefficients.shape[-1])]
    return np.array([[own.value, own.se, own.p, own.low, own.high] for own in found])


def their_table(fit):
    return np.column_stack([fit.params, fit.bse, fit.pvalues, fit.conf_int()])


@pytest.mark.parametrize("seed", range(10))
def test_fits_match_statsmodels(seed):
    design, values, _ = data(seed)
    ours, theirs = ols(design, values), sm.OLS(values, design).fit()
    assert_allclose(table(ours), their_table(theirs))
    assert_allclose([ours.r2, ours.estimate([0, 1, -2]).p], [theirs.rsquared, theirs.t_test([0, 1, -2]).pvalue])
    ours, theirs = logistic(design, values > 0), sm.Logit(values > 0, design).fit(disp=False)
    assert_allclose(table(ours), their_table(theirs), rtol=1e-6)
    assert_allclose(ours.r2, theirs.prsquared, rtol=1e-5)


@pytest.mark.parametrize("method", [ols, logistic])
def test_a_timestamp_is_as_good_a_term_as_a_centred_one(method):
    design, values, _ = data(0)
    shifted = design * [1, 1e3, 1e-9] + [0, 1.7e9, 0]
    assert_allclose(table(method(shifted, values > 0))[1:, 2], table(method(design, values > 0))[1:, 2], rtol=1e-6)


def plain_cr2(design, residuals, clusters, combination):
    """Bell and McCaffrey's error and degrees of freedom, with the full n by n matrices."""
    bread = np.linalg.inv(design.T @ design)
    remainder = np.eye(len(design)) - design @ bread @ design.T
    variance, columns = 0, []
    for cluster in np.unique(clusters):
        rows = clusters == cluster
        loading = np.linalg.inv(linalg.sqrtm(remainder[np.ix_(rows, rows)])) @ design[rows] @ bread @ combination
        variance += (loading @ residuals[rows]) ** 2
        columns.append(remainder[:, rows] @ loading)
    sizes = np.linalg.eigvalsh(np.inner(columns, columns))
    return variance**0.5, sizes.sum() ** 2 / (sizes**2).sum()


@pytest.mark.parametrize("seed", range(5))
def test_clustered_errors_match_a_plain_implementation(seed):
    design, values, clusters = data(seed)
    combination = np.array([0, 1, 1.0])
    found = ols(design, values, None, clusters).estimate(combination)
    assert_allclose([found.se, found.df], plain_cr2(design, sm.OLS(values, design).fit().resid, clusters, combination))
    chance = sm.Logit(values > 0, design).fit(disp=False).predict()
    sd = np.sqrt(chance * (1 - chance))
    found = logistic(design, values > 0, None, clusters).estimate(combination)
    expected = plain_cr2(design * sd[:, None], ((values > 0) - chance) / sd, clusters, combination)
    assert_allclose([found.se, found.df], expected, rtol=1e-6)


def test_many_clusters_give_statsmodels_errors():
    design, values, _ = data(0, 3000)
    clusters = np.arange(3000) // 5
    theirs = sm.OLS(values, design).fit(cov_type="cluster", cov_kwds={"groups": clusters})
    assert_allclose(table(ols(design, values, None, clusters))[:, 1], theirs.bse, rtol=2e-3)


def test_a_term_that_rests_on_one_cluster_has_no_error():
    design, values, clusters = data(0)
    design[:, 2] = clusters == 0
    fit = ols(design, values, None, clusters)
    assert np.isnan(fit.estimate([0, 0, 1]).p)
    assert np.isnan(ols(design, values, None, clusters * 0).estimate([0, 1, 0]).p)


@pytest.mark.parametrize(
    ("gives", "firth", "expected"),
    [
        ([22, 24, 17, 7, 11, 6, 2, 5, 5], False, [[1.1147, 0.1488], [0.0789, 0.1280]]),
        ([24, 24, 24, 24, 24, 24, 0, 23, 24], True, [[4.8322, 1.2748], [-4.1234, 1.0439]]),
    ],
)
def test_lattices_of_the_scale_limits_paper(gives, firth, expected):
    """The counts are those of its Tables S8 and S10."""
    fit = logistic(LATTICE, np.concatenate([np.arange(24) >= given for given in gives]))
    assert fit.firth == firth
    assert_allclose(table(fit)[1:, :2], expected, atol=1e-4)


def test_firth_adds_a_half_to_each_cell_of_a_two_by_two_table():
    fit = logistic(np.column_stack([np.ones(40), np.arange(40) >= 20]), np.arange(40) >= 30)
    assert fit.firth
    assert_allclose(fit.coefficients[1], np.log(20.5 / 0.5))


def test_separation_is_found_exactly_where_it_is():
    """With one term, the data are separated if and only if the two outcomes' ranges at most touch."""
    rng = np.random.default_rng(5)
    x = np.concatenate([rng.integers(4, size=(150, 10)), rng.normal(size=(150, 10)) ** 3])
    y = rng.uniform(size=x.shape) < special.expit(3 * (x - x.mean(axis=1, keepdims=True)))
    apart = [
        not (own.any() and (~own).any()) or at[own].min() >= at[~own].max() or at[own].max() <= at[~own].min()
        for at, own in zip(x, y, strict=True)
    ]
    fit = logistic(np.stack([np.ones(x.shape), x], axis=-1), y)
    assert 50 < sum(apart) < 250
    assert list(fit.firth) == apart
    assert np.isfinite(fit.estimate([0, 1]).p).all()


@pytest.mark.parametrize("seed", range(5))
def test_firth_maximises_the_penalised_likelihood(seed):
    design, _, _ = data(seed, 25)
    values = design[:, 1] > design[:, 2] - 0.5
    assert separated(design, values, np.ones(25))

    def loss(coefficients):
        chance = special.expit(design @ coefficients)
        penalty = np.linalg.slogdet(design.T * chance * (1 - chance) @ design)[1] / 2
        return -stats.bernoulli.logpmf(values, chance).sum() - penalty

    best = optimize.minimize(loss, np.zeros(3), method="Nelder-Mead", options={"xatol": 1e-7, "fatol": 1e-12})
    assert_allclose(logistic(design, values).coefficients, best.x, atol=1e-4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("method", [ols, logistic])
def test_weights_count_as_repeats_and_hide_absent_rows(method, clustered):
    design, values, clusters = data(1)
    weights = np.random.default_rng(0).integers(3, size=(6, 60))
    weights[0], weights[1, design[:, 2] == 1] = 0, 0
    batch = table(method(design, np.where(weights > 0, values > 0, np.nan), weights, clusters if clustered else None))
    for index, counts in enumerate(weights):
        rows = np.repeat(np.arange(60), counts)
        single = method(design[rows], values[rows] > 0, None, clusters[rows] if clustered else None)
        assert_allclose(batch[..., index], table(single), rtol=1e-6)
    assert np.isnan(batch[..., :2]).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", [ols, logistic])
def test_singular_designs_and_nan_give_no_answer(method):
    design, values, _ = data(2)
    values = (values > 0).astype(float)
    holed = np.where(np.arange(60) == 3, np.nan, 0)
    for broken in (
        method(np.column_stack([design, 0.1 * design[:, 1] + 0.3]), values),
        method(design, values + holed),
        method(design + holed[:, None], values),
        method(design[:2], values[:2]),
    ):
        assert np.isnan(table(broken)).all()


@pytest.mark.parametrize("slope", [0, 0.1])
def test_a_perfect_line_has_no_test(slope):
    design, _, clusters = data(3)
    for units in (None, clusters):
        found = ols(design, 0.7 + slope * design[:, 1], None, units).estimate([0, 1, 0])
        assert_allclose([found.value, found.p, found.low], [slope, np.nan, np.nan], atol=1e-12)
