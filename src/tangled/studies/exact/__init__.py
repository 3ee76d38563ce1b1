"""Studies with exact answers: values, audits, bounds, game trees and spectra."""
