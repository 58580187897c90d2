"""How dust dims each band."""

# A_J, A_H and A_Ks in the VISTA system, for E(J-Ks) = 1 in the 2MASS system.
EXTINCTION_LAWS = {
    "c89": (1.627, 1.074416, 0.699),  # Cardelli et al. 1989
    "n09": (1.461, 0.876472, 0.538),  # Nishiyama et al. 2009
}
