"""The array interface of R's tulpa package."""
