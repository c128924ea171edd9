"""Exact Bayesian inference for counts and clusters."""

from gibbous import datasets as datasets
from gibbous import terms as terms
from gibbous.archive import load as load
from gibbous.chains import Interrupted as Interrupted
from gibbous.convergence import ConvergenceWarning as ConvergenceWarning
from gibbous.embedding import get_cmake_dir as get_cmake_dir
from gibbous.graphs import Graph as Graph
from gibbous.mixed.criteria import ParetoWarning as ParetoWarning
from gibbous.mixed.criteria import compare as compare
from gibbous.mixed.fit import Fit as Fit
from gibbous.mixed.fit import coef as coef
from gibbous.mixed.fit import diagnostics as diagnostics
from gibbous.mixed.glmm import glmm as glmm
from gibbous.mixed.sampler import PolyaGammaGibbs as PolyaGammaGibbs
from gibbous.plots.maps import plot_map as plot_map
from gibbous.priors import prior_beta as prior_beta
from gibbous.priors import prior_exponential as prior_exponential
from gibbous.priors import prior_gamma as prior_gamma
from gibbous.priors import prior_half_cauchy as prior_half_cauchy
from gibbous.priors import prior_half_normal as prior_half_normal
from gibbous.priors import prior_lkj as prior_lkj
from gibbous.priors import prior_log_normal as prior_log_normal
from gibbous.priors import prior_normal as prior_normal
from gibbous.priors import prior_uniform as prior_uniform
from gibbous.variates import random_polyagamma as random_polyagamma
