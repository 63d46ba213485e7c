title: Three tables from R and its MASS package
credit: >-
  Galaxies: Postman, Huchra and Geller (1986), Roeder (1990). Old Faithful: R's datasets package.
  Motorcycle crash: Silverman (1985).
licence: GPL-2 or GPL-3, that of the packages.
conversion: Row names are dropped.

sources:
  - github: vincentarelbundock/Rdatasets
    commit: a44de06f4edac532bcc05deadc560dea870f6173
    originals:
      csv/MASS/galaxies.csv: 3cada1d83aab81a79ba87c622d14db35112c5988a59418704d3c816e3092a2a2
  - github: vincentarelbundock/Rdatasets
    commit: cc03c29690889dbe83089f5206e2422db8c3f71f
    originals:
      csv/datasets/faithful.csv: 5043db1e2c51c8e8fd67e0868c768ae589770cc76ad0ac0c5b7afd1fca31fc57
      csv/MASS/mcycle.csv: null

files:
  mixtures/galaxies.csv:
    sha256: 3d4ed84b10fc352565d9a568c7fdd8ae143c523725bf88b91a9621e2f385c1b8
    size: 501
    from: [csv/MASS/galaxies.csv]
    convert: numbers.drop_row_names
    with: {header: velocity_km_s}
  mixtures/faithful.csv:
    sha256: d40b983752ab7ec0b15b740089c3ca7b7b59d0c7433a029a1714d134de1e8d14
    size: 2271
    from: [csv/datasets/faithful.csv]
    convert: numbers.drop_row_names
    with: {header: 'eruptions,waiting'}
  regression/mcycle.csv:
    sha256: 93d06e3d834a5c21056b40f16fcd03c4384acff5020e273453d5cd62d730f0c8
    size: 1320
    from: [csv/MASS/mcycle.csv]
    convert: numbers.drop_row_names
    with: {header: 'times,accel'}
