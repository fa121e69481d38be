"""Sets the claims of Yaroslav Bulatov's note beside the simulations of jobs/article.sbatch."""
