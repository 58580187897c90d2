"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "alert",
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("endpoint", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("key", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("content", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("sent_at", sa.DateTime(), autoincrement=False),
        sa.PrimaryKeyConstraint("name", "endpoint", "key", name="pk_alert"),
    )
    op.create_table(
        "exclusion",
        sa.Column("tile", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("step", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("key", sa.Text(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("tile", "step", "key", name="pk_exclusion"),
    )
    op.create_table(
        "failure",
        sa.Column("tile", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("step", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("key", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("fingerprint", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("message", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("traceback", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("failed_at", sa.DateTime(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("tile", "step", "key", name="pk_failure"),
    )
    op.create_table(
        "input_file",
        sa.Column("tile", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("step", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("key", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("checksum", sa.Text(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("tile", "step", "key", name="pk_input_file"),
    )
    op.create_table(
        "model",
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("kind", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("in_use", sa.Boolean(), autoincrement=False, nullable=False),
        sa.Column("card", sa.Text(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_model"),
    )
    op.create_table(
        "release",
        sa.Column("folder", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("created_at", sa.DateTime(), autoincrement=False, nullable=False),
        sa.Column("manifest_sha256", sa.Text(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("folder", name="pk_release"),
    )
    op.create_table(
        "revision",
        sa.Column("tile", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("number", ID, autoincrement=False, nullable=False),
        sa.Column("settled", sa.Text(), autoincrement=False),
        sa.PrimaryKeyConstraint("tile", name="pk_revision"),
    )
    op.create_table(
        "run",
        sa.Column("id", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("started_at", sa.DateTime(), autoincrement=False, nullable=False),
        sa.Column("finished_at", sa.DateTime(), autoincrement=False),
        sa.Column("outcome", sa.Text(), autoincrement=False),
        sa.Column("host", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("version", sa.Text(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_run"),
    )
    op.create_index("ix_run_started_at", "run", ["started_at"])

    op.create_table(
        "skipped_file",
        sa.Column("tile", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("file", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("reason", sa.Text(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("tile", "file", name="pk_skipped_file"),
    )
    op.create_table(
        "tile",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("imported", sa.Boolean(), autoincrement=False, nullable=False),
        sa.Column("last_number", ID, autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_tile"),
        sa.UniqueConstraint("name", name="uq_tile_name"),
    )
    op.create_table(
        "unit",
        sa.Column("tile", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("step", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("key", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("fingerprint", sa.Text(), autoincrement=False),
        sa.Column("digest", sa.Text(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("tile", "step", "key", name="pk_unit"),
    )
    op.create_table(
        "zero_point",
        sa.Column("tile", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("file", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("pawprint", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("chip", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("correction", sa.Double(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("tile", "file", "pawprint", "chip", name="pk_zero_point"),
    )
    op.create_table(
        "footprint",
        sa.Column("tile_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("ra", sa.Double(), autoincrement=False, nullable=False),
        sa.Column("dec", sa.Double(), autoincrement=False, nullable=False),
        sa.Column("radius", sa.Double(), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(
            ["tile_id"], ["tile.id"], name="fk_footprint_tile_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("tile_id", name="pk_footprint"),
    )
    op.create_table(
        "imported_file",
        sa.Column("tile_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("checksum", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("time_system", sa.Text(), autoincrement=False),
        sa.Column("imported_at", sa.DateTime(), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(
            ["tile_id"], ["tile.id"], name="fk_imported_file_tile_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("tile_id", "name", "checksum", name="pk_imported_file"),
    )
    op.create_table(
        "pawprint",
        sa.Column("tile_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("band", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("mjd", sa.Double(), autoincrement=False, nullable=False),
        sa.Column("casu_version", sa.Text(), autoincrement=False),
        sa.Column("grade", sa.Text(), autoincrement=False),
        sa.Column("detections", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("checksum", sa.Text(), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(
            ["tile_id"], ["tile.id"], name="fk_pawprint_tile_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("tile_id", "number", name="pk_pawprint"),
        sa.UniqueConstraint("tile_id", "name", name="uq_pawprint_tile_id_name"),
    )
    op.create_table(
        "retired_source",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("tile_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("batch", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("ra", sa.Double(), autoincrement=False, nullable=False),
        sa.Column("dec", sa.Double(), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(
            ["tile_id"], ["tile.id"], name="fk_retired_source_tile_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_retired_source"),
    )
    op.create_table(
        "run_step",
        sa.Column("run_id", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("step", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("done", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("failed", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("seconds", sa.Double(), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["run.id"], name="fk_run_step_run_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "step", name="pk_run_step"),
    )
    op.create_table(
        "source",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("tile_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("batch", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("ra", sa.Double(), autoincrement=False),
        sa.Column("dec", sa.Double(), autoincrement=False),
        sa.Column("vs_type", sa.Text(), autoincrement=False),
        sa.Column("j_mag", sa.Double(), autoincrement=False),
        sa.Column("j_err", sa.Double(), autoincrement=False),
        sa.Column("j_hmjd", sa.Double(), autoincrement=False),
        sa.Column("h_mag", sa.Double(), autoincrement=False),
        sa.Column("h_err", sa.Double(), autoincrement=False),
        sa.Column("h_hmjd", sa.Double(), autoincrement=False),
        sa.Column("ks_mag", sa.Double(), autoincrement=False),
        sa.Column("ks_hmjd", sa.Double(), autoincrement=False),
        sa.ForeignKeyConstraint(
            ["tile_id"], ["tile.id"], name="fk_source_tile_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_source"),
    )
    op.create_index("ix_source_dec_ra", "source", ["dec", "ra"])
    op.create_index("ix_source_name", "source", ["name"])
    op.create_index("ix_source_tile_id_batch", "source", ["tile_id", "batch"])

    op.create_table(
        "candidate",
        sa.Column("source_id", ID, autoincrement=False, nullable=False),
        sa.Column("model", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("probability", sa.Double(), autoincrement=False),
        sa.Column("is_candidate", sa.Boolean(), autoincrement=False, nullable=False),
        sa.Column("subtype", sa.Text(), autoincrement=False),
        sa.Column("in_domain", sa.Boolean(), autoincrement=False),
        sa.ForeignKeyConstraint(
            ["source_id"], ["source.id"], name="fk_candidate_source_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("source_id", name="pk_candidate"),
    )
    op.create_index(
        "ix_candidate_passing",
        "candidate",
        ["source_id"],
        sqlite_where=sa.text("is_candidate"),
        postgresql_where=sa.text("is_candidate"),
    )

    op.create_table(
        "distance",
        sa.Column("source_id", ID, autoincrement=False, nullable=False),
        sa.Column("e_jk", sa.Double(), autoincrement=False, nullable=False),
        sa.Column("e_jk_err", sa.Double(), autoincrement=False),
        sa.Column("a_ks", sa.Double(), autoincrement=False, nullable=False),
        sa.Column("a_ks_err", sa.Double(), autoincrement=False),
        sa.Column("reddening_origin", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("distance_kpc", sa.Double(), autoincrement=False, nullable=False),
        sa.Column("distance_err_kpc", sa.Double(), autoincrement=False),
        sa.ForeignKeyConstraint(
            ["source_id"], ["source.id"], name="fk_distance_source_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("source_id", name="pk_distance"),
    )
    op.create_table(
        "extra_feature",
        sa.Column("source_id", ID, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("value", sa.Double(), autoincrement=False),
        sa.ForeignKeyConstraint(
            ["source_id"], ["source.id"], name="fk_extra_feature_source_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("source_id", "name", name="pk_extra_feature"),
    )
    op.create_table(
        "feature",
        sa.Column("source_id", ID, autoincrement=False, nullable=False),
        sa.Column("reason", sa.Text()),
        sa.Column("cnt", sa.Integer()),
        sa.Column("visits", sa.Integer()),
        sa.Column("intensity_mean", sa.Double()),
        sa.Column("power", sa.Double()),
        sa.Column("log_fap", sa.Double()),
        sa.Column("rival_period", sa.Double()),
        sa.Column("rival_margin", sa.Double()),
        sa.Column("period_on_edge", sa.Boolean()),
        sa.Column("period_method", sa.Text()),
        sa.Column("span_days", sa.Double()),
        sa.Column("Amplitude", sa.Double()),
        sa.Column("Autocor_length", sa.Double()),
        sa.Column("Beyond1Std", sa.Double()),
        sa.Column("Con", sa.Double()),
        sa.Column("Eta_e", sa.Double()),
        sa.Column("FluxPercentileRatioMid20", sa.Double()),
        sa.Column("FluxPercentileRatioMid35", sa.Double()),
        sa.Column("FluxPercentileRatioMid50", sa.Double()),
        sa.Column("FluxPercentileRatioMid65", sa.Double()),
        sa.Column("FluxPercentileRatioMid80", sa.Double()),
        sa.Column("Freq1_harmonics_amplitude_0", sa.Double()),
        sa.Column("Freq1_harmonics_amplitude_1", sa.Double()),
        sa.Column("Freq1_harmonics_amplitude_2", sa.Double()),
        sa.Column("Freq1_harmonics_amplitude_3", sa.Double()),
        sa.Column("Freq1_harmonics_rel_phase_0", sa.Double()),
        sa.Column("Freq1_harmonics_rel_phase_1", sa.Double()),
        sa.Column("Freq1_harmonics_rel_phase_2", sa.Double()),
        sa.Column("Freq1_harmonics_rel_phase_3", sa.Double()),
        sa.Column("Freq2_harmonics_amplitude_0", sa.Double()),
        sa.Column("Freq2_harmonics_amplitude_1", sa.Double()),
        sa.Column("Freq2_harmonics_amplitude_2", sa.Double()),
        sa.Column("Freq2_harmonics_amplitude_3", sa.Double()),
        sa.Column("Freq2_harmonics_rel_phase_0", sa.Double()),
        sa.Column("Freq2_harmonics_rel_phase_1", sa.Double()),
        sa.Column("Freq2_harmonics_rel_phase_2", sa.Double()),
        sa.Column("Freq2_harmonics_rel_phase_3", sa.Double()),
        sa.Column("Freq3_harmonics_amplitude_0", sa.Double()),
        sa.Column("Freq3_harmonics_amplitude_1", sa.Double()),
        sa.Column("Freq3_harmonics_amplitude_2", sa.Double()),
        sa.Column("Freq3_harmonics_amplitude_3", sa.Double()),
        sa.Column("Freq3_harmonics_rel_phase_0", sa.Double()),
        sa.Column("Freq3_harmonics_rel_phase_1", sa.Double()),
        sa.Column("Freq3_harmonics_rel_phase_2", sa.Double()),
        sa.Column("Freq3_harmonics_rel_phase_3", sa.Double()),
        sa.Column("Gskew", sa.Double()),
        sa.Column("LinearTrend", sa.Double()),
        sa.Column("MaxSlope", sa.Double()),
        sa.Column("Mean", sa.Double()),
        sa.Column("Meanvariance", sa.Double()),
        sa.Column("MedianAbsDev", sa.Double()),
        sa.Column("MedianBRP", sa.Double()),
        sa.Column("PairSlopeTrend", sa.Double()),
        sa.Column("PercentAmplitude", sa.Double()),
        sa.Column("PercentDifferenceFluxPercentile", sa.Double()),
        sa.Column("PeriodLS", sa.Double()),
        sa.Column("Period_fit", sa.Double()),
        sa.Column("Psi_CS", sa.Double()),
        sa.Column("Psi_eta", sa.Double()),
        sa.Column("Q31", sa.Double()),
        sa.Column("Rcs", sa.Double()),
        sa.Column("Skew", sa.Double()),
        sa.Column("SmallKurtosis", sa.Double()),
        sa.Column("Std", sa.Double()),
        sa.Column("StetsonK", sa.Double()),
        sa.Column("c89_c3", sa.Double()),
        sa.Column("c89_hk_color", sa.Double()),
        sa.Column("c89_jh_color", sa.Double()),
        sa.Column("c89_jk_color", sa.Double()),
        sa.Column("c89_m2", sa.Double()),
        sa.Column("c89_m4", sa.Double()),
        sa.Column("n09_c3", sa.Double()),
        sa.Column("n09_hk_color", sa.Double()),
        sa.Column("n09_jh_color", sa.Double()),
        sa.Column("n09_jk_color", sa.Double()),
        sa.Column("n09_m2", sa.Double()),
        sa.Column("n09_m4", sa.Double()),
        sa.Column("ppmb", sa.Double()),
        sa.Column("shape_a1", sa.Double()),
        sa.Column("shape_snr", sa.Double()),
        sa.Column("shape_cos2", sa.Double()),
        sa.Column("shape_cos2_snr", sa.Double()),
        sa.Column("shape_sin2", sa.Double()),
        sa.Column("shape_sin2_snr", sa.Double()),
        sa.Column("shape_cos3", sa.Double()),
        sa.Column("shape_cos3_snr", sa.Double()),
        sa.Column("shape_sin3", sa.Double()),
        sa.Column("shape_sin3_snr", sa.Double()),
        sa.Column("shape_cos4", sa.Double()),
        sa.Column("shape_cos4_snr", sa.Double()),
        sa.Column("shape_sin4", sa.Double()),
        sa.Column("shape_sin4_snr", sa.Double()),
        sa.Column("shape_uneven", sa.Double()),
        sa.Column("shape_uneven_gain", sa.Double()),
        sa.Column("shape_asymmetry", sa.Double()),
        sa.Column("shape_robust_gain", sa.Double()),
        sa.Column("shape_season_gain", sa.Double()),
        sa.Column("shape_excess", sa.Double()),
        sa.Column("shape_residual_skew", sa.Double()),
        sa.Column("shape_dip_scatter", sa.Double()),
        sa.Column("shape_phase_gap", sa.Double()),
        sa.Column("shape_alias", sa.Double()),
        sa.Column("shape_u1", sa.Double()),
        sa.Column("shape_u2", sa.Double()),
        sa.Column("shape_u3", sa.Double()),
        sa.Column("shape_u4", sa.Double()),
        sa.Column("shape_rrab_gain", sa.Double()),
        sa.ForeignKeyConstraint(
            ["source_id"], ["source.id"], name="fk_feature_source_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("source_id", name="pk_feature"),
        info={
            "description": "Features of each source's Ks curve, clipped and with trends removed."
        },
    )
    op.create_table(
        "fit",
        sa.Column("source_id", ID, autoincrement=False, nullable=False),
        sa.Column("model", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("is_rrab", sa.Boolean(), autoincrement=False, nullable=False),
        sa.Column("reason", sa.Text(), autoincrement=False),
        sa.Column("aperture", sa.Integer(), autoincrement=False),
        sa.Column("period_origin", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("period", sa.Double(), autoincrement=False),
        sa.Column("period_err", sa.Double(), autoincrement=False),
        sa.Column("epoch", sa.Double(), autoincrement=False),
        sa.Column("u1", sa.Double(), autoincrement=False),
        sa.Column("u2", sa.Double(), autoincrement=False),
        sa.Column("u3", sa.Double(), autoincrement=False),
        sa.Column("u4", sa.Double(), autoincrement=False),
        sa.Column("a1", sa.Double(), autoincrement=False),
        sa.Column("a2", sa.Double(), autoincrement=False),
        sa.Column("a3", sa.Double(), autoincrement=False),
        sa.Column("phi21", sa.Double(), autoincrement=False),
        sa.Column("phi31", sa.Double(), autoincrement=False),
        sa.Column("amplitude", sa.Double(), autoincrement=False),
        sa.Column("ks_mag_mean", sa.Double(), autoincrement=False),
        sa.Column("ks_mean", sa.Double(), autoincrement=False),
        sa.Column("ks_mean_err", sa.Double(), autoincrement=False),
        sa.Column("j_mag_mean", sa.Double(), autoincrement=False),
        sa.Column("j_mean", sa.Double(), autoincrement=False),
        sa.Column("j_mean_err", sa.Double(), autoincrement=False),
        sa.Column("h_mag_mean", sa.Double(), autoincrement=False),
        sa.Column("h_mean", sa.Double(), autoincrement=False),
        sa.Column("h_mean_err", sa.Double(), autoincrement=False),
        sa.Column("n_j", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("n_h", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("n_initial", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("n_final", sa.Integer(), autoincrement=False),
        sa.Column("rmse", sa.Double(), autoincrement=False),
        sa.Column("cost", sa.Double(), autoincrement=False),
        sa.Column("first_pass_cost", sa.Double(), autoincrement=False),
        sa.Column("explained", sa.Double(), autoincrement=False),
        sa.Column("on_bound", sa.Boolean(), autoincrement=False),
        sa.Column("feh", sa.Double(), autoincrement=False),
        sa.Column("feh_err", sa.Double(), autoincrement=False),
        sa.Column("feh_scale", sa.Text(), autoincrement=False),
        sa.Column("feh_c09", sa.Double(), autoincrement=False),
        sa.Column("feh_spread", sa.Double(), autoincrement=False),
        sa.Column("feh_noise", sa.Double(), autoincrement=False),
        sa.Column("feh_in_range", sa.Boolean(), autoincrement=False),
        sa.ForeignKeyConstraint(
            ["source_id"], ["source.id"], name="fk_fit_source_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("source_id", name="pk_fit"),
    )
    op.create_table(
        "known_variable",
        sa.Column("source_id", ID, autoincrement=False, nullable=False),
        sa.Column("catalog", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("vs_id", sa.Text(), autoincrement=False),
        sa.Column("vs_type", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("period", sa.Double(), autoincrement=False),
        sa.Column("is_best", sa.Boolean(), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(
            ["source_id"], ["source.id"], name="fk_known_variable_source_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("source_id", "catalog", name="pk_known_variable"),
    )
    op.create_table(
        "light_curve",
        sa.Column("source_id", ID, autoincrement=False, nullable=False),
        sa.Column("band", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("n_points", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("sample_rank", ID, autoincrement=False, nullable=False),
        sa.Column("points", sa.LargeBinary(), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(
            ["source_id"], ["source.id"], name="fk_light_curve_source_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("source_id", "band", name="pk_light_curve"),
    )
    op.create_table(
        "reddening",
        sa.Column("source_id", ID, autoincrement=False, nullable=False),
        sa.Column("e_jk", sa.Double(), autoincrement=False, nullable=False),
        sa.Column("e_jk_err", sa.Double(), autoincrement=False),
        sa.Column("on_vista_system", sa.Boolean(), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(
            ["source_id"], ["source.id"], name="fk_reddening_source_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("source_id", name="pk_reddening"),
    )
    op.create_table(
        "trend",
        sa.Column("source_id", ID, autoincrement=False, nullable=False),
        sa.Column("offsets", sa.LargeBinary(), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(
            ["source_id"], ["source.id"], name="fk_trend_source_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("source_id", name="pk_trend"),
    )
    op.create_table(
        "twin",
        sa.Column("source_id", ID, autoincrement=False, nullable=False),
        sa.Column("twin_id", ID, autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(
            ["source_id"], ["source.id"], name="fk_twin_source_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("source_id", "twin_id", name="pk_twin"),
    )
    op.create_table(
        "verdict",
        sa.Column("source_id", ID, autoincrement=False, nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("verdict", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("subtype", sa.Text(), autoincrement=False),
        sa.Column("note", sa.Text(), autoincrement=False),
        sa.Column("reviewer", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("reviewed_at", sa.DateTime(), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(
            ["source_id"], ["source.id"], name="fk_verdict_source_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("source_id", "number", name="pk_verdict"),
    )
    if op.get_bind().dialect.name == "postgresql":
        # Packed points do not compress, and are read fastest where they stay in their row.
        op.execute("ALTER TABLE light_curve ALTER points SET STORAGE EXTERNAL")
        op.execute("ALTER TABLE light_curve SET (toast_tuple_target = 8160)")
