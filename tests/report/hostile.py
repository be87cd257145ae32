HOSTILE = r"=1+1 <script>alert(1)</script> | $x^2$ 50% & a_b #1 {c} ~ \input{x} [d](e) τ ≤ Δ"
