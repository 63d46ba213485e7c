title: Eight ECG leads of a pregnant woman
credit: DaISy (KU Leuven); De Lathauwer, De Moor and Vandewalle (2000).
licence: None stated. For evaluation only.
conversion: >-
  Six significant digits. The times are rewritten to step by 0.004 s, as DaISy describes the
  recording.

sources:
  - github: tomandersandersen/fetal_ecg_separation
    commit: 28e6a0c04791212c65aafbc9be48134d6a39e5bd
    originals:
      data/foetal_ecg.dat: null

files:
  features/foetal_ecg.dat.gz:
    sha256: 9f8c89324fea1f2fd3e3d44179d89814cd7956a88dca87e6826bc6e3b998c462
    size: 47242
    from: [data/foetal_ecg.dat]
    convert: numbers.retime_leads
    with: {leads: 8, step: 0.004}
