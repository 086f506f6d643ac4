//! An amount of money on the command line.

pub(super) fn parse_price(text: &str) -> Result<f64, &'static str> {
    let price = text.trim_start_matches(['$', '€', '£']).parse::<f64>().ok();
    price.filter(|price| price.is_finite() && *price >= 0.0).ok_or("expected a number such as 3 or 0.25")
}
